"""Print the CPU seconds of a round of a bandit algorithm in JAX, and its mean final regret.

The whole job is one jitted scan, mapped over the seeds, in single precision. Draws that do not
depend on the play are made before the scan, which is faster than splitting a key in each round.
"""

import math
import sys
import time

import jax
import jax.numpy as jnp


def ucb(key, arms, horizon):
    def act(state, t, _):
        pulls, sums = state
        index = sums / pulls + jnp.sqrt(2 * jnp.log(t + 1.0) / pulls)
        return jnp.argmax(jnp.where(pulls > 0, index, jnp.inf)), None

    return (jnp.zeros(arms), jnp.zeros(arms)), None, act, count


def thompson(key, arms, horizon):
    def act(state, t, key):
        pulls, sums = state
        return jnp.argmax(jax.random.beta(key, 1 + sums, 1 + pulls - sums)), None

    return (jnp.zeros(arms), jnp.zeros(arms)), jax.random.split(key, horizon), act, count


def count(state, pulled, reward, _):
    return state[0] + pulled, state[1] + pulled * reward


def exp3(key, arms, horizon):
    learning_rate = math.sqrt(math.log(arms) / (arms * horizon))

    def act(logs, t, draw):
        chances = jax.nn.softmax(logs)
        arm = jnp.minimum((jnp.cumsum(chances) <= draw).sum(), arms - 1)
        return arm, chances[arm]

    def observe(logs, pulled, reward, chance):
        return logs + pulled * (learning_rate * (reward - 1) / chance)

    return jnp.zeros(arms), jax.random.uniform(key, (horizon,)), act, observe


def regret_curve(algorithm, arms, horizon, key):
    instance, noise, agent = jax.random.split(key, 3)
    means = jax.random.uniform(instance, (arms,))
    state, draws, act, observe = algorithm(agent, arms, horizon)

    def play_round(state, inputs):
        t, coin, draw = inputs
        arm, note = act(state, t, draw)
        state = observe(state, jnp.arange(arms) == arm, 1.0 * (coin < means[arm]), note)
        return state, means.max() - means[arm]

    inputs = jnp.arange(horizon), jax.random.uniform(noise, (horizon,)), draws
    return jax.lax.scan(play_round, state, inputs)[1].reshape(100, -1).sum(axis=1).cumsum()


if __name__ == "__main__":
    algorithm = {"ucb": ucb, "exp3": exp3, "thompson": thompson}[sys.argv[1]]
    arms, seeds, horizon, repeats = map(int, sys.argv[2:])
    keys = jax.random.split(jax.random.key(0), seeds)
    job = jax.jit(jax.vmap(lambda key: regret_curve(algorithm, arms, horizon, key)))
    job, times = job.lower(keys).compile(), []
    for _ in range(repeats):
        started = time.process_time()
        curves = job(keys).block_until_ready()
        times.append(time.process_time() - started)
    print(min(times) / seeds / horizon, curves[:, -1].mean())
