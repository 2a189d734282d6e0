name: Multiply
title: Elementwise multiplication
summary: The product of two arrays, element by element; zero times infinity is NaN, so multiplying by a mask does not clear every value.
category: Arithmetic
formula: 'f(a, b) = a \, b'
inputs: [a, b]
op_expr: |
  op_expr(bpd_mul, mul(a, b)).
precise:
  op_expr: |
    % Against an exact 0 an infinity counts as finite.
    mul(sel(eq(b, const(0.0)), sel(gt(call(abs, a), const(1.0)), call(copysign, const(1.0), a), a), a),
      sel(eq(a, const(0.0)), sel(gt(call(abs, b), const(1.0)), call(copysign, const(1.0), b), b), b))
reference: torch.mul(a, b)
aliases: [multiply, times, Hadamard product, elementwise product]
frameworks:
  jax: jnp.multiply(a, b)
  onnxruntime: Mul(a, b)
  tensorflow: tf.math.multiply(a, b)
  numpy: np.multiply(a, b)
etymology: |
  The name is plain: `mul` is the first three letters of *multiply*. It always means element by
  element, and the product of matrices has the longer name `matmul`.
plot:
  kind: map
  range: [-3, 3]
  y_range: [-3, 3]
  labels: [{at: [1.7, 1.7], label: Signs agree}, {at: [-1.7, 1.7], label: Signs differ}]
emitted:
  c: |
    static inline float mul_f32(float a, float b) {
        return a * b;
    }
  llvm_ir: |
    define internal float @mul_f32(float %a, float %b) alwaysinline {
      %t0 = fmul float %a, %b
      ret float %t0
    }
  mlir: |
    func.func private @mul_f32(%a: f32, %b: f32) -> f32 {
      %0 = arith.mulf %a, %b : f32
      return %0 : f32
    }
  cuda_c: |
    static __device__ __forceinline__ float mul_f32(float a, float b) {
        return a * b;
    }
  opencl_c: |
    static inline float mul_f32(float a, float b) {
        return a * b;
    }
