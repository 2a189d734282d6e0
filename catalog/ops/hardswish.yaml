name: Hard swish
title: Piecewise approximation of Swish
summary: The input times its hard sigmoid, a SiLU without an exponential; the middle piece is a parabola, and PyTorch returns NaN at minus infinity.
category: Curved activations
formula: 'f(x) = \frac{x \cdot \min(\max(x + 3, 0), 6)}{6}'
op_expr: |
  op_expr(bpd_hardswish,
    sel(le(var, const(-3.0)), const(-0.0),
      sel(ge(var, const(3.0)), var, div(mul(var, add(var, const(3.0))), const(6.0))))).
grad_expr: |
  sel(le(var, const(-3.0)), const(0.0),
    sel(ge(var, const(3.0)), dy, mul(dy, add(div(var, const(3.0)), const(0.5)))))
reference: F.hardswish(x)
bounds: [-0.3751, inf]
aliases: [HardSwish, hard_swish, hard_silu, h-swish, hswish]
frameworks:
  pytorch: nn.Hardswish()(x)
  jax:
    - jax.nn.hard_swish(x)
    - jax.nn.hard_silu(x)
  onnxruntime: HardSwish(x)
  tensorflow:
    - tf.keras.activations.hard_swish(x)
    - tf.keras.activations.hard_silu(x)
  numpy: none
dispatch_id: 23
etymology: |
  Swish multiplies its input by a sigmoid. Replace that sigmoid with the *hard* one, a shifted and
  scaled ReLU6, and the adjective carries over to the product. Howard and colleagues used it in
  MobileNetV3 in 2019 as a cheaper Swish.

  Only the gate is made of straight lines. Between −3 and 3 a ramp times x is a parabola, so unlike
  the other hard functions this one is not piecewise linear.
plot:
  range: [-5, 4.5]
  y_range: [-1.2, 4.5]
  regions: [{label: Zero, to: -3}, {label: Parabola, from: -3, to: 3}, {label: Linear, from: 3}]
  points: [{at: -1.5, label: Minimum −0.375}]
  compare: [{label: SiLU, op_expr: "div(var, add(const(1.0), call(exp, neg(var))))"}]
variants:
  - id: times_relu6
    op_expr: |
      div(
        mul(var,
          sel(le(var, const(-3.0)), const(0.0),
            sel(ge(var, const(3.0)), const(6.0), add(var, const(3.0))))),
        const(6.0))
    follows_pytorch: true
    note: The formula as printed, and as PyTorch computes it. The product overflows before it is divided by 6, and minus infinity times 0 is NaN.
  - id: piecewise
    op_expr: |
      sel(le(var, const(-3.0)), const(0.0),
        sel(ge(var, const(3.0)), var, div(mul(var, add(var, const(3.0))), const(6.0))))
    note: The three cases as PyTorch's documentation states them. From −3 down it gives +0, where the product gives −0.
sources:
  - title: Searching for MobileNetV3
    authors: Howard et al.
    year: 2019
    url: https://arxiv.org/abs/1905.02244
emitted:
  c: |
    static inline float hardswish_f32(float x) {
        const float t0 = x >= 3.0f ? x : x * (x + 3.0f) / 6.0f;
        return x <= -3.0f ? -0.0f : t0;
    }
  llvm_ir: |
    define internal float @hardswish_f32(float %x) alwaysinline {
      %t0 = fcmp ole float %x, -3.0
      %t1 = fcmp oge float %x, 3.0
      %t2 = fadd float %x, 3.0
      %t3 = fmul float %x, %t2
      %t4 = fdiv float %t3, 6.0
      %t5 = select i1 %t1, float %x, float %t4
      %t6 = select i1 %t0, float -0.0, float %t5
      ret float %t6
    }
  mlir: |
    func.func private @hardswish_f32(%x: f32) -> f32 {
      %c0 = arith.constant -3.0 : f32
      %c1 = arith.constant -0.0 : f32
      %c2 = arith.constant 3.0 : f32
      %c3 = arith.constant 6.0 : f32
      %0 = arith.cmpf ole, %x, %c0 : f32
      %1 = arith.cmpf oge, %x, %c2 : f32
      %2 = arith.addf %x, %c2 : f32
      %3 = arith.mulf %x, %2 : f32
      %4 = arith.divf %3, %c3 : f32
      %5 = arith.select %1, %x, %4 : f32
      %6 = arith.select %0, %c1, %5 : f32
      return %6 : f32
    }
  cuda_c: |
    static __device__ __forceinline__ float hardswish_f32(float x) {
        return x <= -3.0f ? -0.0f : x >= 3.0f ? x : x * (x + 3.0f) / 6.0f;
    }
  opencl_c: |
    static inline float hardswish_f32(float x) {
        return x <= -3.0f ? -0.0f : x >= 3.0f ? x : x * (x + 3.0f) / 6.0f;
    }
