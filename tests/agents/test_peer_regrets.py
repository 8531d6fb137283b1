"""Our regret against SMPyBandits' and duelpy's, as `benchmarks/peer_regrets.py` measured it."""

import json
from pathlib import Path

import numpy as np
import pytest

import counterplay
from counterplay.core import bradley_terry

pytestmark = pytest.mark.slow

PEERS = json.loads(Path(__file__).with_name("peer_regrets.json").read_text())
SETTINGS = {
    "bandits": ("Bandit-v0", {"means": PEERS["means"]}),
    "duels": ("DuelingBandit-v0", {"preferences": bradley_terry(PEERS["utilities"])}),
}


@pytest.mark.parametrize(("family", "agent"), [(f, agent) for f in SETTINGS for agent in PEERS[f]])
def test_the_mean_regret_is_the_peers(family, agent):
    (env_id, setting), peer = SETTINGS[family], PEERS[family][agent]
    setting = setting | {"horizon": PEERS["horizon"]}
    regrets = counterplay.evaluate(env_id, [agent], 200, setting).final["regret"]
    assert abs(regrets.mean() - peer["mean"]) < 3.5 * np.hypot(regrets.sem(), peer["error"])
