name: L2 normalize
title: Normalization to unit length
summary: Divides a row by its Euclidean length, so that dot products become cosines; the epsilon is a floor under that length.
category: Softmax and norms
formula: 'f(x)_i = \frac{x_i}{\max\left(\sqrt{\sum_j x_j^2}, \epsilon\right)}'
shape: row
inputs: [x]
params: {eps: 1.0e-12}
op_expr: |
  op_expr(bpd_l2_normalize,
    let(length, call(sqrt, row_sum(mul(x, x))),
      div(x, sel(lt(length, const(eps)), const(eps), length)))).
grad_expr: |
  let(length, call(sqrt, row_sum(mul(x, x))),
    let(y, div(x, length),
      sel(lt(length, const(eps)), div(dy, const(eps)),
        div(sub(dy, mul(y, row_sum(mul(dy, y)))), length))))
reference: F.normalize(x, dim=-1, eps=eps)
aliases: [normalize, l2_norm, unit normalization]
frameworks:
  jax: none
  onnxruntime: LpNormalization(x)
  tensorflow:
    - tf.math.l2_normalize(x, axis=-1)
    - tf.math.l2_normalize(x, axis=-1, epsilon=eps * eps)
  numpy: none
etymology: |
  To *normalize* a vector is to divide it by its *norm*, or length. The 2 says which length: the
  square root of the sum of the second powers, as in Pythagoras. The *L* is for Henri Lebesgue, after
  whom the spaces with such norms are named, although Frigyes Riesz is credited with introducing
  them, in 1910.

  It differs from RMSNorm in taking the sum of the squares and not their mean, so its results are
  smaller by the square root of the row's length.
plot:
  row: [1, 4.5, -1, 2, 6, -3, 3, 0.5]
variants:
  - id: eps_under_root
    op_expr: |
      let(squares, row_sum(mul(x, x)),
        mul(x, call(rsqrt, sel(lt(squares, const(eps)), const(eps), squares))))
    note: Holds the sum of the squares above epsilon, and not the length. The same 1e-12 then takes effect below a length of 1e-6.
  - id: no_eps
    op_expr: div(x, call(sqrt, row_sum(mul(x, x))))
    note: The definition alone. A row of zeros becomes 0 / 0.
sources:
  - title: Untersuchungen über Systeme integrierbarer Funktionen
    authors: Riesz
    year: 1910
