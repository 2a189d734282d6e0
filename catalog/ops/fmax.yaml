name: fmax
title: The larger of two values, ignoring NaN
summary: The larger of two values, with a NaN taken as missing and passed over; the gradient at a tie depends on the version of PyTorch.
category: Comparison and selection
formula: 'f(a, b) = \begin{cases} a & b \text{ is NaN} \\ b & a \text{ is NaN} \\ \max(a, b) & \text{otherwise} \end{cases}'
inputs: [a, b]
op_expr: |
  op_expr(bpd_fmax,
    % Compilers vectorise these comparisons, where C's fmax may stay a call.
    sel(is_nan(b), a, sel(ge(a, b), a, b))).
grad_expr:
  a: sel(is_nan(b), dy, sel(ge(a, b), dy, const(0.0)))
  b: sel(is_nan(b), const(0.0), sel(ge(a, b), const(0.0), dy))
reference: torch.fmax(a, b)
conventions:
  - note: In a tie, the first input gets the whole gradient.
    reference: torch.where(b.isnan() | (a >= b), a, b)
  - since: '2.14'
    note: In a tie, each input gets half of the gradient.
    reference: torch.where(b.isnan(), a, torch.where(a.isnan(), b, torch.maximum(a, b)))
    grad_expr:
      a: sel(eq(a, b), mul(dy, const(0.5)), sel(is_nan(b), dy, sel(gt(a, b), dy, const(0.0))))
      b: sel(eq(a, b), mul(dy, const(0.5)), sel(is_nan(b), const(0.0), sel(gt(a, b), const(0.0), dy)))
aliases: [maxNum, maximumNumber]
frameworks:
  jax: jnp.fmax(a, b)
  onnxruntime: none
  tensorflow: tf.keras.ops.fmax(a, b)
  numpy: np.fmax(a, b)
etymology: |
  The f is C's mark for *floating point*, as in `fabs` and `fmod`, and says nothing of what sets the
  function apart. NumPy and PyTorch took the name over together with its habit of treating NaN as a
  missing value, so that here the letter has come to mean "ignores NaN", and integers are welcome.

  IEEE 754 of 2008 had the more telling `maxNum`: given a number and a NaN, it returns the *number*.
  It treated signalling NaNs otherwise, which made the order of a chain of calls matter, and in 2019
  it gave way to `maximumNumber`.
plot:
  kind: map
  range: [-3, 3]
  y_range: [-3, 3]
  labels: [{at: [1.6, -1.4], label: a wins}, {at: [-1.4, 1.6], label: b wins}]
variants:
  - id: one_comparison
    op_expr: sel(gt(a, b), a, b)
    note: What the x86 instruction maxss computes. It passes over a NaN in a, but returns one in b.
sources:
  - title: Background documents of IEEE 754-2019
    url: https://grouper.ieee.org/groups/msc/ANSI_IEEE-Std-754-2019/background/
  - title: The Removal/Demotion of MinNum and MaxNum Operations from IEEE 754-2018
    url: https://grouper.ieee.org/groups/msc/ANSI_IEEE-Std-754-2019/background/minNum_maxNum_Removal_Demotion_v3.pdf
emitted:
  c: |
    static inline float fmax_f32(float a, float b) {
        const float t0 = a >= b ? a : b;
        return isnan(b) ? a : t0;
    }
  llvm_ir: |
    define internal float @fmax_f32(float %a, float %b) alwaysinline {
      %t0 = fcmp uno float %b, %b
      %t1 = fcmp oge float %a, %b
      %t2 = select i1 %t1, float %a, float %b
      %t3 = select i1 %t0, float %a, float %t2
      ret float %t3
    }
  mlir: |
    func.func private @fmax_f32(%a: f32, %b: f32) -> f32 {
      %0 = arith.cmpf uno, %b, %b : f32
      %1 = arith.cmpf oge, %a, %b : f32
      %2 = arith.select %1, %a, %b : f32
      %3 = arith.select %0, %a, %2 : f32
      return %3 : f32
    }
  cuda_c: |
    static __device__ __forceinline__ float fmax_f32(float a, float b) {
        return isnan(b) ? a : a >= b ? a : b;
    }
  opencl_c: |
    static inline float fmax_f32(float a, float b) {
        return isnan(b) ? a : a >= b ? a : b;
    }
