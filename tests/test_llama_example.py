"""The engine in examples/llama, against Transformers and PyTorch."""

import importlib.util
import sys

import numpy as np
import pytest

from kernel_builds import ROOT

torch = pytest.importorskip("torch")

_spec = importlib.util.spec_from_file_location("llama_example", ROOT / "examples/llama/run.py")
example = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(example)

PROMPT, NEW = "The capital of France is Paris, and the capital of Japan is", 8


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def library():
    return example.build()


def test_smollm2_gives_the_logits_and_the_text_of_transformers(
    library, transformers, monkeypatch, capsys
):
    folder = example.model_folder(example.MODEL)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    prompt = tokenizer(PROMPT).input_ids
    llama = transformers.LlamaForCausalLM
    model = llama.from_pretrained(folder, dtype=torch.float32, use_kernels=False)
    theirs = model.generate(
        torch.tensor([prompt]),
        max_new_tokens=NEW,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
    )
    text = theirs.sequences[0].tolist()
    with torch.no_grad():
        of_prompt = model(torch.tensor([prompt])).logits[0].numpy()
    assert len(text) == len(prompt) + NEW

    loaded = example.load(library, folder)
    engine = example.Llama(library, *loaded, context=len(text))
    np.testing.assert_allclose(engine.logits(prompt), of_prompt, rtol=0, atol=1e-3)
    # Several tokens after a cache: the mask has to be aligned at its last column.
    later = engine.logits(text[len(prompt) : -1], past=len(prompt))
    np.testing.assert_allclose(later, torch.cat(theirs.logits[1:]), rtol=0, atol=1e-3)

    monkeypatch.setattr(example, "build", lambda: library)
    monkeypatch.setattr(example, "load", lambda *_: loaded)
    monkeypatch.setattr(sys, "argv", ["run.py", PROMPT, f"--tokens={NEW}", f"--model={folder}"])
    capsys.readouterr()
    example.main()
    assert capsys.readouterr().out == tokenizer.decode(text) + "\n"


@pytest.mark.parametrize("is_tied", [True, False])
def test_training_gives_the_loss_gradients_and_weights_of_pytorch(library, transformers, is_tied):
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=83,
        hidden_size=72,
        intermediate_size=140,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=24,
        rms_norm_eps=1e-3,
        initializer_range=0.1,
        tie_word_embeddings=is_tied,
    )
    model = transformers.LlamaForCausalLM(config)
    names = example.weight_names(config.to_dict())
    weights = [model.get_parameter(name) for name in names]
    assert len(weights) == len([*model.parameters()])
    for norm in (weight for weight in weights if weight.ndim == 1):
        norm.data.normal_(1, 0.25)
    ends = np.cumsum([weight.numel() for weight in weights])[:-1]

    def engine_with(**changes):
        flat = torch.cat([weight.detach().ravel() for weight in weights]).numpy()
        return example.Llama(library, config.to_dict() | changes, flat, context=40)

    def assert_close(ours, theirs, share):
        """Each tensor, to that share of its largest element."""
        for name, got, expected in zip(names, np.split(ours, ends), theirs, strict=True):
            expected = expected.detach().ravel().numpy()
            bound = share * abs(expected).max()
            np.testing.assert_allclose(got, expected, rtol=0, atol=bound, err_msg=name)

    # With the usual eps, a gradient that is all rounding would decide the sign of a whole step.
    settings = {"lr": 0.01, "betas": (0.8, 0.95), "eps": 1e-4, "weight_decay": 0.1}
    optimiser = torch.optim.AdamW(weights, **settings)
    engine, wrong = engine_with(), engine_with(rms_norm_eps=1e-6)
    for step, text in enumerate(torch.randint(config.vocab_size, (3, 1, 37))):
        optimiser.zero_grad()
        loss = model(text, labels=text).loss
        loss.backward()
        optimiser.step()
        assert engine.train(text[0].tolist(), **settings) == pytest.approx(loss.item(), rel=1e-6)
        assert_close(engine.gradients, [weight.grad for weight in weights], 5e-5)
        assert_close(engine.weights, weights, 5e-5)
        if step == 0:
            wrong.train(text[0].tolist(), **settings)
            with pytest.raises(AssertionError):
                assert_close(wrong.gradients, [weight.grad for weight in weights], 5e-5)
