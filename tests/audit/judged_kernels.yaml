# Kernels that an audit once misjudged or explained badly. `report` is the GitHub issue that a kernel
# restates, `cause` must be named, and `says` must be in a message. C sources get the prelude of
# test_verdicts.py, and a function of one row is given the weights there.
faulty:
- id: truncating_store
  op: rms_norm
  report: ROCm/aiter#5151
  dtype: bf16
  cause: bias
  what: results are cut to bf16 and not rounded, so each is 0.28% too small on average (a fused add
    in the report); 3.14 is stored as 3.125 and not 3.140625
  says: truncate to bf16
  source: |
    static uint16_t cut(float f) { uint32_t u; memcpy(&u, &f, 4); return u >> 16; }
    void rms_norm_forward_bf16(const uint16_t *x, const uint16_t *w, uint16_t *y, size_t rows, size_t n) {
        for (size_t r = 0; r < rows; r++, x += n, y += n) {
            float lane[16] = {0}, sum = 0;
            for (size_t i = 0; i < n; i++) lane[i % 16] += up(x[i]) * up(x[i]);
            for (int j = 0; j < 16; j++) sum += lane[j];
            float scale = 1 / sqrtf(sum / n + 1e-6f);
            for (size_t i = 0; i < n; i++) y[i] = cut(up(x[i]) * scale * up(w[i]));
        }
    }
- id: hides_plus_inf
  op: softmax
  report: tenstorrent/tt-metal#56056
  what: 'only that report''s +inf symptom: [inf, 1, 2] gives zeros and not NaN, which hides an overflow
    upstream'
  says: '`infinite`'
  source: |
    void softmax_row(const float *x, float *y, size_t n) {
        float top = -INFINITY; double sum = 0;
        for (size_t i = 0; i < n; i++) top = fmaxf(top, x[i]);
        for (size_t i = 0; i < n; i++) sum += y[i] = expf(x[i] - top);
        for (size_t i = 0; i < n; i++) y[i] = top == INFINITY ? 0 : y[i] / sum;
    }
- id: exp_cutoff
  op: softmax
  report: torch/nn#804
  what: a cheap exp is 0 below -13, so [-5.204, 7.8325] gives [0, 1], whose log is -inf, and not [2.179e-6,
    0.999998] (the cut-off is inferred from the thread's example)
  says: the kernel gives 0.0
  source: |
    void softmax_row(const float *x, float *y, size_t n) {
        float top = -INFINITY; double sum = 0;
        for (size_t i = 0; i < n; i++) top = fmaxf(top, x[i]);
        for (size_t i = 0; i < n; i++) sum += y[i] = top - x[i] >= 13 ? 0 : expf(x[i] - top);
        for (size_t i = 0; i < n; i++) y[i] /= sum;
    }
- id: half_accumulator
  op: rms_norm
  report: nntrainer/nntrainer#3935
  cause: narrower_arithmetic
  what: an f32 kernel sums its squares in eight f16 lanes; [300, 1] gives 0 and not 1.414
  says: kept in f16
  source: |
    void rms_norm_row(const float *x, float *y, size_t n) {
        _Float16 lane[8] = {0}; float sum = 0;
        for (size_t i = 0; i < n; i++) { _Float16 h = x[i]; lane[i % 8] = lane[i % 8] + h * h; }
        for (int j = 0; j < 8; j++) sum += lane[j];
        for (size_t i = 0; i < n; i++) y[i] = x[i] / sqrtf(sum / n + 1e-6f);
    }
- id: padded_variance
  op: layer_norm
  report: triton-lang/triton#9838
  what: zeros that pad the row to a power of two enter the variance as mean^2; [1, 2, 3] gives -0.707
    first and not -1.2247
  says: all but the powers of two
  cause: null
  array: numpy
  source: |
    def f(x, weight, bias):
        n = x.shape[1]
        block = np.zeros((len(x), 1 << (n - 1).bit_length()))
        block[:, :n] = x
        d = block - block.sum(1, keepdims=True) / n
        y = d[:, :n] / np.sqrt((d * d).sum(1, keepdims=True) / n + 1e-5)
        return (y * weight + bias).astype(x.dtype)
- id: eps_after_rescale
  op: rms_norm
  report: apple/coremltools#2821
  what: the row is divided by its largest magnitude m before eps is added, so eps acts as eps*m^2;
    1000 among 4095 zeros gives 63.87 and not 64, and a zero row is NaN
  array: torch
  source: |
    def f(x, weight):
        m = x.abs().amax(-1, keepdim=True)
        return x / (((x / m).square().mean(-1, keepdim=True) + 1e-6).sqrt() * m) * weight
- id: eps_1e5_unsaid
  op: rms_norm
  report: NVIDIA/cutlass#1112
  args:
  - --call
  - void rmsnorm(float *output, const float *x, const float *weight, int cols)
  cause: parameter
  what: a sound kernel with eps = 1e-5, audited without --param; the message must give that value
  says: --param eps=1e-05
  source: |
    void rmsnorm(float *output, const float *x, const float *weight, int cols) {
        double sum = 0;
        for (int i = 0; i < cols; i++) sum += x[i] * x[i];
        float scale = 1 / sqrtf(sum / cols + 1e-5f);
        for (int i = 0; i < cols; i++) output[i] = x[i] * scale * weight[i];
    }
- id: one_percent
  op: rms_norm
  dtype: bf16
  cause: bias
  what: every result is 1% too large
  says: times the right ones
  array: torch
  source: |
    def f(x, w):
        return (F.rms_norm(x.float(), x.shape[-1:], w.float(), 1e-6) * 1.01).to(x.dtype)
noted:
- id: backward_in_place
  op: rms_norm
  report: ggml-org/ggml#1491
  kernel: backward
  cause: aliasing
  what: dx is written before dy is read again, so with dx on dy (the library's scheduler does that)
    x = dy = [1, 0, 0, 0] gives -4 and not 8e-6
  says: d_x == d_output
  source: |
    void rms_norm_backward_f32(const float *x, const float *w, const float *dy, float *dx, size_t rows, size_t n) {
        for (size_t r = 0; r < rows; r++, x += n, dy += n, dx += n) {
            double xx = 0, xg = 0;
            for (size_t i = 0; i < n; i++) xx += (double)x[i] * x[i], xg += (double)x[i] * dy[i] * w[i];
            double along = -xg / (xx + 1e-6 * n), k = 1 / sqrt(xx / n + 1e-6);
            for (size_t i = 0; i < n; i++) dx[i] = x[i] * along;
            for (size_t i = 0; i < n; i++) dx[i] = (dx[i] + dy[i] * w[i]) * k;
        }
    }
- id: steps_in_bf16
  op: floor_divide
  report: pytorch/pytorch#193766
  dtype: bf16
  cause: narrower_arithmetic
  what: each step is rounded to bf16; 560 // 3 gives 187 and not 186
  source: |
    static float bf(float f) { return up(down(f)); }
    static float quotient(float a, float b) {
        if (b == 0) return a / b;
        float rest = bf(fmodf(a, b)), q = bf(bf(a - rest) / b);
        if (rest != 0 && (rest < 0) != (b < 0)) q = bf(q - 1);
        if (q == 0) return copysignf(0, a / b);
        return q - floorf(q) > 0.5f ? floorf(q) + 1 : floorf(q);
    }
    void floor_divide_forward_bf16(const uint16_t *a, const uint16_t *b, uint16_t *y, size_t n) {
        for (size_t i = 0; i < n; i++) y[i] = down(quotient(up(a[i]), up(b[i])));
    }
sound:
- id: plain_loop
  op: softmax
  kernel: inplace
  args:
  - --call
  - void softmax(float *x, int cols)
  what: the textbook's three passes with one f32 sum, in place, on one row, as small C runtimes have
    it
  source: |
    void softmax(float *x, int cols) {
        if (!cols) return;
        float top = x[0], sum = 0;
        for (int i = 1; i < cols; i++) if (x[i] > top) top = x[i];
        for (int i = 0; i < cols; i++) sum += x[i] = expf(x[i] - top);
        for (int i = 0; i < cols; i++) x[i] /= sum;
    }
- id: two_pass_numpy
  op: layer_norm
  what: the textbook's two passes in NumPy, in f32
  says: honest rounding
  array: numpy
  source: |
    def f(x, weight, bias):
        d = x - x.mean(-1, keepdims=True)
        return d / np.sqrt((d * d).mean(-1, keepdims=True) + np.float32(1e-5)) * weight + bias
- id: gradient_from_output
  op: softmax
  dtype: bf16
  kernel: backward
  what: PyTorch's own bf16 softmax and its gradient, which uses the saved bf16 output
  says: no worse than PyTorch's own bf16 kernel
  array: torch
  source: |
    def f(x):
        return torch.softmax(x, -1)
- id: eager_swiglu
  op: swiglu
  report: linkedin/Liger-Kernel#414
  dtype: bf16
  what: silu(gate) * up in eager bf16, which rounds twice
  says: no worse than PyTorch's own bf16 kernel
  array: torch
  source: |
    def f(gate, up):
        return torch.nn.functional.silu(gate) * up
- id: branch_on_input
  op: prelu
  report: apache/mxnet#3277
  kernel: backward
  what: the mended gradient, which branches on x
  source: |
    void prelu_backward_f32(const float *x, const float *w, const float *dy, float *dx, float *dw, size_t n) {
        for (size_t i = 0; i < n; i++) dx[i] = x[i] > 0 ? dy[i] : w[i] * dy[i], dw[i] = x[i] > 0 ? 0 : x[i] * dy[i];
    }
- id: own_gelu
  op: gelu
  dtype: bf16
  what: PyTorch's own bf16 kernel
  array: torch
  source: |
    def f(x):
        return F.gelu(x)
