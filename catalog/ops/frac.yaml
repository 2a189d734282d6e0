name: Fractional part
title: Signed fractional part
summary: What truncation leaves behind; it is negative for negative inputs, unlike the fract of shader languages, and NaN at infinity.
category: Sign and rounding
formula: 'f(x) = x - \operatorname{trunc}(x)'
op_expr: |
  op_expr(bpd_frac, sub(var, call(trunc, var))).
reference: torch.frac(x)
bounds: [-1, 1]
aliases: [fract, fractional part]
frameworks:
  jax: jnp.modf(x)[0]
  onnxruntime: none
  tensorflow: none
  numpy: np.modf(x)[0]
dispatch_id: 50
etymology: |
  The name is short for *fractional part*, the piece of a number that comes after the point. For
  negative numbers that has two readings: −1.25 is −1 and −0.25 to PyTorch's `frac`, but −2 and 0.75
  to the `fract` of GLSL.

  Searching for `fract` leads here, but it is another function: x − ⌊x⌋, the `floor` variant on this
  page. The kernels of `frac` cannot stand in for it where x may be negative.
plot:
  range: [-2.6, 2.6]
  y_range: [-1.4, 1.4]
  regions: [{label: Negative teeth, to: 0}, {label: Positive teeth, from: 0}]
  points: [{at: -1.25, label: −1.25 → −0.25}]
variants:
  - id: floor
    op_expr: sub(var, call(floor, var))
    note: The definition of GLSL's fract. It is never negative, and for tiny negative inputs it rounds up to exactly 1.
sources:
  - title: fract, OpenGL reference pages
    authors: Khronos Group
    url: https://registry.khronos.org/OpenGL-Refpages/gl4/html/fract.xhtml
emitted:
  c: |
    static inline float frac_f32(float x) {
        return x - truncf(x);
    }
  llvm_ir: |
    define internal float @frac_f32(float %x) alwaysinline {
      %t0 = call float @llvm.trunc.f32(float %x)
      %t1 = fsub float %x, %t0
      ret float %t1
    }
  mlir: |
    func.func private @frac_f32(%x: f32) -> f32 {
      %0 = math.trunc %x : f32
      %1 = arith.subf %x, %0 : f32
      return %1 : f32
    }
  cuda_c: |
    static __device__ __forceinline__ float frac_f32(float x) {
        return x - truncf(x);
    }
  opencl_c: |
    static inline float frac_f32(float x) {
        return x - trunc(x);
    }
