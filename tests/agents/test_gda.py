import json
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from scipy import special, stats

import counterplay
from counterplay.agents.minimax.gda import load_policy, train_minimax
from counterplay.agents.minimax.gda.training import Settings, Training, backward
from counterplay.core.minimax.dirichlet.network import layers_of, logits, weight_count
from counterplay.core.minimax.dirichlet.priors import DirichletPrior, Draws
from counterplay.core.minimax.dirichlet.rollouts import roll_out
from tests.reference import gda as reference

pytest.importorskip("torch")

SMALL = {"hidden": [8], "mdps": 4}


def test_both_passes_match_the_plain_network_and_its_finite_differences():
    rng, sizes = np.random.default_rng(0), (4, 5, 3, 2)
    weights = rng.normal(size=weight_count(sizes)).astype(np.float32)
    features, slopes = rng.normal(size=(7, 4)).astype(np.float32), rng.normal(size=(7, 2))
    expected = reference.logits(weights, sizes, features)
    assert logits(layers_of(weights, sizes), features) == pytest.approx(expected, abs=1e-5)

    def total(point):
        return (slopes * reference.logits(point, sizes, features)).sum()

    differences = [reference.derivative(total, weights, unit) for unit in np.eye(len(weights))]
    assert backward(weights, sizes, features, slopes) == pytest.approx(differences, abs=1e-4)


@pytest.mark.parametrize(
    ("rewards", "horizon", "options"),
    [
        ({"rewards": [[0, 0.3], [1, 0]]}, 3, {"rollouts": 2, "backward_share": 0.25}),
        ({"reward_betas": [1, 1]}, 2, {"rollouts": 1, "backward_share": 1}),
    ],
)
def test_the_regret_and_its_gradient_match_a_sum_over_all_histories(rewards, horizon, options):
    rng = np.random.default_rng(0)
    prior = DirichletPrior(0.5, states=2, discount=0.9, start=[0.7, 0.3], **rewards)
    settings = Settings(hidden=(4,), mdps=4000, entropy=0, **options)
    training, drawn = Training(prior, horizon, 0, settings), prior.draw(rng)
    training.weights[:] = rng.normal(0, 0.5, training.weights.shape)
    draws = Draws(*(part.repeat(4000, axis=0) for part in drawn))
    regrets, gradients = map(
        np.array, zip(*(training.estimate(draws) for _ in range(30)), strict=True)
    )

    def exact(weights):
        model = drawn.transitions[0], drawn.rewards[0]
        return reference.regret(weights, training.sizes, *model, prior, horizon)

    assert abs(regrets.mean() - exact(training.weights)) < 4 * stats.sem(regrets.ravel())
    mean = gradients.mean(axis=0)
    for direction in mean, *rng.normal(size=(4, len(mean))):
        found = gradients @ direction
        difference = reference.derivative(exact, training.weights, direction)
        assert abs(found.mean() - difference) < 4 * stats.sem(found)
    assert stats.sem(gradients @ mean) < 0.01 * mean @ mean  # so that a bias of 4% would show


def test_the_entropy_bonus_has_the_entropys_gradient():
    prior, bias = DirichletPrior(rewards=[[0, 0, 0]]), np.float32([0.3, -1, 2])
    rng, layers = np.random.default_rng(0), [(np.zeros((14, 3), np.float32), bias)]
    slopes = roll_out(layers, prior, prior.draw(rng), 1, 1, rng, entropy=0.5).slopes()

    def loss(outputs):
        return -0.5 * stats.entropy(special.softmax(outputs))

    differences = [reference.derivative(loss, bias, unit) for unit in np.eye(3)]
    assert slopes[0, 0] == pytest.approx(differences, abs=1e-6)


def test_each_player_alone_finds_its_best_response_in_one_blind_choice():
    prior, options = DirichletPrior(reward_betas=[[[3, 1], [1, 1]]]), {"steps": 200, "hidden": []}
    response = train_minimax(prior, 1, 0, policy_rate=0.05, prior_rate=0, entropy=0, **options)
    assert response.prior.parameters == pytest.approx(prior.parameters)
    assert response.regrets(prior, 20_000, 0).mean() == pytest.approx(1 / 20, abs=0.01)
    # Against a fair coin, the worst that nature can do is one arm that always pays and one never.
    coin = train_minimax(prior, 1, 0, policy_rate=0, prior_rate=0.05, **options)
    assert coin.regrets(coin.prior, 2000, 0).mean() == pytest.approx(1 / 2, abs=0.03)


def test_a_trained_policy_has_its_computed_regret_in_the_chain():
    env = gym.make("counterplay/Chain-v0", horizon=10)
    policy = train_minimax(DirichletPrior(), 10, 0, steps=30, policy_rate=0.01, **SMALL)
    assert policy.curve[-10:].mean() < policy.curve[:10].mean()
    computed = policy.regrets(env.unwrapped.instance, 5000, 0)
    played = counterplay.evaluate(
        "Chain-v0", {"gda": policy.agent}, 10, {"horizon": 10}, episodes=20, n_jobs=1
    ).final["regret"]
    assert abs(played.mean() - computed.mean()) < 4 * stats.sem(played)
    with pytest.raises(ValueError, match="must have the policy's 5 states"):
        counterplay.make_agent(policy.agent, gym.make("counterplay/Chain-v0", states=6))


def test_a_policy_that_reads_coins_is_measured_only_on_coins():
    policy = train_minimax(DirichletPrior(reward_betas=[1, 1]), 5, steps=0)
    for against in DirichletPrior(), gym.make("counterplay/Chain-v0").unwrapped.instance:
        with pytest.raises(ValueError, match="against must have reward_betas"):
            policy.regrets(against)


def test_an_interrupted_run_resumes_exactly(tmp_path, monkeypatch, capsys):
    run, file = (DirichletPrior(reward_betas=[1, 1]), 10, 3), tmp_path / "new" / "run.npz"
    whole, step = train_minimax(*run, steps=7, **SMALL), Training.step

    def interrupted(training):
        if len(training.curve) == 5:
            raise KeyboardInterrupt
        step(training)

    monkeypatch.setattr(Training, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train_minimax(*run, steps=7, checkpoint=file, save_every=2, **SMALL)
    monkeypatch.undo()
    assert len(load_policy(file).curve) == 4
    resumed = train_minimax(*run, steps=7, checkpoint=file, progress=True, **SMALL)
    assert "7/7" in capsys.readouterr().err
    for policy in resumed, load_policy(file):
        assert np.array_equal(policy.weights, whole.weights)
        assert np.array_equal(policy.prior.parameters, whole.prior.parameters)
    with pytest.raises(ValueError, match="trained with mdps=4, not 5"):
        train_minimax(*run, checkpoint=file, **SMALL | {"mdps": 5})
    with pytest.raises(ValueError, match="steps must be at least the checkpoint's 7"):
        train_minimax(*run, steps=6, checkpoint=file, **SMALL)


def test_the_agent_keeps_a_checkpoint_for_each_seed(tmp_path):
    agent = f"minimax-gda(steps=2, hidden=[4], checkpoints={str(tmp_path)!r})"
    counterplay.evaluate("Chain-v0", agent, 2, {"horizon": 5}, episodes=2, n_jobs=1)
    assert [len(load_policy(file).curve) for file in tmp_path.iterdir()] == [2, 2]


def test_a_damaged_checkpoint_is_kept_aside_and_trained_again(tmp_path):
    train = partial(train_minimax, DirichletPrior(), 5, 0, steps=2, **SMALL)
    whole = train(checkpoint=(file := tmp_path / "run.npz"))
    file.write_bytes(cut := file.read_bytes()[:300])
    with pytest.warns(RuntimeWarning, match="is damaged.*done again"):
        assert np.array_equal(train(checkpoint=file).weights, whole.weights)
    assert [kept.read_bytes() for kept in tmp_path.glob("*.unreadable")] == [cut]


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text.npz").write_text("notes")
    np.savez(tmp_path / "newer.npz", header=json.dumps({"format": 2}))
    np.savez(tmp_path / "objects.npz", header=np.array({}, object))
    for name, message in {"text": "no .npz", "newer": "format 2", "objects": "pickle"}.items():
        with pytest.raises(ValueError, match=f"cannot be read: .*{message}"):
            train_minimax(DirichletPrior(), 5, checkpoint=tmp_path / f"{name}.npz")
    with pytest.raises(ValueError, match="cannot be written"):
        train_minimax(DirichletPrior(), 5, checkpoint=tmp_path / "text.npz" / "run.npz")
    assert (tmp_path / "text.npz").read_text() == "notes"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mdps": 1}, "mdps must be"),
        ({"hidden": [0]}, "a width in hidden"),
        ({"floor": 2, "ceiling": 1}, "ceiling must be"),
        ({"rolouts": 2}, "did you mean 'rollouts'"),
        ({"horizon": 10**9}, "may be 200,000,000 at most"),
    ],
)
def test_a_bad_setting_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        train_minimax(DirichletPrior(), **options)


def test_a_run_resumes_although_reading_rescales_its_start(tmp_path):
    prior = gym.make("counterplay/DirichletMDP-v0", states=6, start=[1 / 6] * 6).problem.prior
    for steps in (1, 2, 3):
        resumed = train_minimax(prior, 10, 0, steps=steps, checkpoint=tmp_path / "a.npz", **SMALL)
    assert np.array_equal(resumed.weights, train_minimax(prior, 10, 0, steps=3, **SMALL).weights)


def test_a_policy_warns_of_another_horizon():
    problem = gym.make("counterplay/DirichletMDP-v0", horizon=20).problem
    with pytest.warns(RuntimeWarning, match="trained for horizon=10 is playing 20"):
        train_minimax(problem.prior, 10, 0, steps=0, **SMALL).agent(problem)
