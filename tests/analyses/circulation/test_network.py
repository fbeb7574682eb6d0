import threading

import numpy as np
import pytest

import climgui
from climgui.analyses.circulation.classifier import greedy_ranking
from climgui.analyses.circulation.methods import network
from climgui.analyses.circulation.methods.autoencoder import enough_nodes
from climgui.analyses.circulation.methods.network import DaySplit, Network, NetworkWeights, Samples, Schedule, train
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from tests.analyses.circulation.planted import classify, planted


def problem(sigmoid, days=7, inputs=300, nodes=5):
    random = np.random.default_rng(0)
    values = random.normal(size=(days, inputs)).astype(np.float32)
    samples = Samples(values, random.uniform(0.5, 1, (days, 2)), random.uniform(0.1, 0.4, (4, inputs)))
    encoder, decoder = random.normal(0, 0.2, (2, nodes, inputs))
    return samples, NetworkWeights(
        encoder, random.normal(size=nodes), decoder, random.normal(size=inputs) if sigmoid else None
    )


def plain_loss(samples, weights, sparsity):
    values, day, cell = samples
    inputs = values * day[:, :1] * cell[0] + day[:, 1:] * cell[1] + cell[2]
    hidden = np.maximum(inputs @ weights.encoder.T + weights.encoder_bias, 0)
    output = hidden @ weights.decoder
    if weights.decoder_bias is not None:
        output = 1 / (1 + np.exp(-output - weights.decoder_bias))
    return np.mean((output - inputs) ** 2 @ cell[3] + 2 * sparsity * hidden @ np.linalg.norm(weights.decoder, axis=1))


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(("sigmoid", "sparsity"), [(True, 0), (False, 0.3)])
def test_gradients_equal_finite_differences(sigmoid, sparsity, shared, monkeypatch):
    monkeypatch.setattr(network, "_TILE", 200)  # or so small a network is one tile, which cannot be shared
    monkeypatch.setattr(network, "_SHARED_ABOVE", 0 if shared else 10**9)
    samples, weights = problem(sigmoid)
    net = Network(samples, weights, batch=8, sparsity=sparsity)
    assert (len(net.state.partial) > 1) == shared
    assert net.run(np.arange(7), 1e-3, Progress()) == pytest.approx(plain_loss(samples, weights, sparsity), rel=1e-5)
    # After one step, Adam's running mean is a tenth of the gradient, and each weight has moved by the rate.
    for values, tenth, moved in zip(weights[: 3 + sigmoid], net.weights(layer=1), net.weights(), strict=False):
        for at in list(np.ndindex(values.shape))[:: 1 + values.size // 40]:
            losses, before = [], values[at]
            for change in (1e-6, -1e-6, 0):
                values[at] = before + change
                losses.append(plain_loss(samples, weights, sparsity))
            gradient = (losses[0] - losses[1]) / 2e-6
            assert 10 * tenth[at] == pytest.approx(gradient, rel=1e-3, abs=1e-5)
            if abs(gradient) > 1e-3:
                assert moved[at] - before == pytest.approx(-1e-3 * np.sign(gradient), rel=0.01)


@pytest.mark.parametrize(("sigmoid", "sparsity"), [(True, 0), (False, 0.3)])
def test_a_large_network_learns_the_same_on_several_cores_as_in_one_piece(sigmoid, sparsity, monkeypatch):
    samples, weights = problem(sigmoid, days=21, inputs=6500, nodes=64)
    weights = weights._replace(encoder=weights.encoder / 10)  # keeps the sigmoid from saturating
    threads, decode = set(), network.decode

    def learn(workers):
        """The losses of two epochs and a validation, and the changes in all weights."""
        net = Network(samples, weights, 8, sparsity)
        losses = [net.run(np.arange(21), rate, Progress(workers=workers)) for rate in (1e-3, 1e-3, 0)]
        changes = [np.ravel(new - old) for new, old in zip(net.weights(), weights, strict=True) if old is not None]
        return losses, np.concatenate(changes)

    with monkeypatch.context() as unshared:
        unshared.setattr(network, "_SHARED_ABOVE", np.inf)
        whole_losses, whole_changes = learn(1)
    monkeypatch.setattr(network, "decode", lambda *given: (threads.add(threading.get_ident()), decode(*given)))
    losses, changes = learn(1)
    assert len(threads) == 1
    # Shards add in another order, and Adam turns the rounding in a gradient near 0 into a whole step.
    np.testing.assert_allclose(losses, whole_losses, rtol=1e-4)
    assert np.linalg.norm(changes - whole_changes) < 1e-3 * np.linalg.norm(whole_changes)
    for workers in (2, 3):
        threads.clear()
        shared_losses, shared_changes = learn(workers)
        assert len(threads) > 1
        assert shared_losses == losses and np.array_equal(shared_changes, changes)


def test_training_stops_early_and_keeps_its_best_epoch():
    samples, weights = problem(True, days=60)
    done = train(samples, weights, Schedule(500, 3, 8, 0.03), np.random.default_rng(0), Progress(), lambda _: None)
    validation = np.array(done.curve)[:, 1]
    assert len(validation) == validation.argmin() + 4 < 500
    again = Network(samples, done.weights, 8).run(DaySplit.of(60).validation, 0, Progress())
    assert again == pytest.approx(validation.min())
    assert [len(part) for part in DaySplit.of(700)] == [490, 70, 140]


def test_ranking_passes_over_a_near_duplicate():
    patterns = np.array([[1, 0, 0], [0.99, 0.14, 0], [0, 0, 1]])
    fit = np.array([[1, 0, 0]] * 5 + [[0, 1, 0]] * 4 + [[0, 0, 1]], float)
    assert list(greedy_ranking(fit, patterns, 2, 1.0)) == [0, 1]
    assert list(greedy_ranking(fit, patterns, 3, 0.9)) == [0, 2, 1]


def test_the_sweep_takes_the_size_past_which_little_is_gained():
    losses = np.array([10, 6, 3, 1.2, 1.1, 1, 1, np.nan])
    assert (enough_nodes(losses, 2), enough_nodes(losses, 20)) == (16, 32)


def test_a_collapse_is_retried_and_then_refused(tmp_path):
    data = planted(120)
    result = classify(data, tmp_path, method="autoencoder", learning_rate=1, trainings=1, nodes=4)
    assert any("collapsed" in note for note in result.notes)
    assert (result.data["frequency"] > 0).sum() == 4
    with pytest.raises(ClimguiError, match="collapsed in all 4 trainings"):
        classify(data, tmp_path, method="autoencoder", network="published", types=24, nodes=12, trainings=1)


def test_the_loss_is_shown_while_training_and_unpruned_types_all_stay(tmp_path):
    shown = []
    result = classify(planted(200), tmp_path, network="published", prune=False, progress=Progress(on_view=shown.append))
    assert shown[0].title == "Autoencoder loss"
    counts = result.data["type_count"].values
    assert counts[0] > 4 and list(counts[1:]) == [4, 4]
    assert not result.data["weight"].sel(classifier="pca")[:, 4:].any()
    assert len(climgui.views(result)["types"].views) == counts[0]
    climgui.save(result, tmp_path / "types.csv", "types")
