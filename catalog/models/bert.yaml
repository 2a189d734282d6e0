name: BERT
summary: An encoder, in which every token sees every other. Its LayerNorm comes after each residual, with an epsilon of only 10⁻¹², and its GELU is the exact one.
aliases: [BertModel, BertForMaskedLM]
stages:
  - name: Input
    parts:
      - where: Token, segment and position embeddings
      - where: Sum of the embeddings
        op: add
        note: In training there is also dropout, in the input and in each block. The picture leaves it out.
      - where: After the embeddings
        op: layer_norm
        code: LayerNorm
        params: {eps: 1.0e-12}
        config: {eps: layer_norm_eps}
  - name: Attention
    repeated: true
    parts:
      - where: Query, key and value projections
      - where: Queries times keys, times 1/√head size
      - where: Attention scores
        op: softmax
        code: eager_attention_forward
        note: The kernel has no scale and no mask, so first set the scores of padding to −∞.
      - where: Probabilities times values, and the output projection
      - where: Residual of attention
        op: add
        residual: true
      - where: After attention
        op: layer_norm
        code: LayerNorm
        params: {eps: 1.0e-12}
        config: {eps: layer_norm_eps}
  - name: Feed-forward
    repeated: true
    parts:
      - where: Up projection
      - where: Activation
        op: gelu
        code: intermediate_act_fn
      - where: Down projection
      - where: Residual of the feed-forward layer
        op: add
        residual: true
      - where: After the feed-forward layer
        op: layer_norm
        code: LayerNorm
        params: {eps: 1.0e-12}
        config: {eps: layer_norm_eps}
  - name: Output, to classify a text
    parts:
      - where: Projection of the first token
      - where: Pooler
        op: tanh
        code: BertPooler
  - name: Or output, to fill in masked tokens
    parts:
      - where: Projection of each token
      - where: Activation of the head
        op: gelu
        code: transform_act_fn
      - where: Norm of the head
        op: layer_norm
        code: LayerNorm
        params: {eps: 1.0e-12}
        config: {eps: layer_norm_eps}
      - where: Projection to the vocabulary
      - where: Loss, in training
        op: cross_entropy
        code: CrossEntropyLoss
        note: The target is −100 at every token that was not masked.
sources:
  - title: modeling_bert.py, in Transformers 5.27.1
    authors: Hugging Face
    url: https://github.com/huggingface/transformers/blob/v5.27.1/src/transformers/models/bert/modeling_bert.py
