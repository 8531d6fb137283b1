"""The value of an option such as `api_key` is in nothing that is written or printed."""

import io
import zipfile
from functools import partial

import pytest

import counterplay
from counterplay.evaluation.report import load_results
from counterplay.storage.archives import write_archive
from counterplay.storage.secrets import masked, scrubbed

SECRET = "sk9hunter2Zq"
REMOTE = """
from counterplay.agents.baselines import RandomAgent
import gymnasium

def agent(problem, seed, api_key="", headers=None, pace=0, fails=False):
    assert "hunter" in api_key + str(headers)
    if fails and seed.run_seed:
        raise RuntimeError(f"the server refuses {api_key}")
    return RandomAgent(problem, seed)

def game(password, **arguments):
    assert "hunter" in password
    return gymnasium.make("counterplay/Bandit-v0", **arguments)

def wrapper(env, token):
    return env
"""


@pytest.fixture
def remote(tmp_path, monkeypatch):
    (tmp_path / "remote_lab.py").write_text(REMOTE)
    monkeypatch.syspath_prepend(tmp_path)
    return f"remote_lab:agent(api_key='{SECRET}')"


def written(folder):
    parts = []
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        parts += [path.name.encode(), content := path.read_bytes()]
        if path.suffix == ".npz":
            archive = zipfile.ZipFile(io.BytesIO(content))
            parts += map(archive.read, archive.namelist())
    assert parts
    return b" ".join(parts).decode("latin-1")


@pytest.mark.parametrize(
    "name",
    [
        *("api_key", "apiKey", "OPENAI_API_KEY", "x-api-key", "token", "hf_token", "password"),
        *("client_secret", "Authorization", "auth", "credentials", "openai_key", "key"),
        *("api_key_openai", "access_tokens", "openai_keys", "db_pass", "secret_id"),
    ],
)
def test_a_secret_is_masked_at_any_depth(name):
    assert masked({name: SECRET, "pace": 2}) == {name: "***", "pace": 2}
    inner = f"m:Inner(options={{{name!r}: {SECRET!r}}})"
    assert masked(f"m:Outer(inner={inner!r})") == f"m:Outer(inner={inner!r})".replace(SECRET, "***")
    assert SECRET not in scrubbed(f'  client = Client({name}="{SECRET}", broken')


@pytest.mark.parametrize(
    "text",
    [
        "llm(max_tokens=100, pad_token=0, use_auth=True)",
        "mine(obs_key='image',key = 'reward', author='Ann', tokenizer='bpe')",
        "mine(obs_key='camera_1', sort_key='achieved_goal', stop_token='a', secret_size=3)",
        "runs/model(1).zip",
    ],
)
def test_other_options_stay_as_they_were_typed(text):
    assert masked(text) == text


def test_a_secret_in_a_list_is_masked():
    options = {"headers": [("Authorization", SECRET)], "tokens": [SECRET], "url": f"a://{SECRET}@b"}
    assert masked(options) == {
        "headers": [("Authorization", "***")],
        "tokens": "***",
        "url": "a://***@b",
    }


def test_agents_that_differ_only_in_a_secret_are_numbered(remote):
    final = counterplay.evaluate("CartPole-v1", [remote, remote.replace("Zq", "")], 1).final
    assert final["agent"].tolist() == [masked(remote), f"{masked(remote)} #2"]


def test_a_password_in_an_address_is_masked():
    assert masked("db(url='postgres://ann:pw@host/x')") == "db(url='postgres://ann:***@host/x')"


@pytest.mark.slow
def test_a_command_writes_and_prints_no_secret(command, remote, tmp_path):
    agents = [
        remote.replace(")", ", pace=1)"),
        remote.replace(")", ", pace=2, fails=True)"),
        f"remote_lab:agent(headers={{'Authorization': 'Bearer {SECRET}'}})",
    ]
    line = f"run remote_lab:game --set password={SECRET} --set horizon=9 --seeds 2 --jobs 1"
    line += f""" --wrapper "remote_lab:wrapper(token='{SECRET}')" --out out"""
    code, *printed = command(line + "".join(f' --agent "{agent}"' for agent in agents))
    assert code == 1
    text = written(tmp_path / "out") + "".join(printed)
    assert "the server refuses ***" in text
    assert "hunter" not in text
    assert "hunter" not in "".join(command(f'{line} --agent "{remote[:-1]}"')[1:])


def test_another_secret_is_another_agent_unless_its_label_is_trusted(remote, tmp_path, no_report):
    def resumed(agent, **options):
        job = "Bandit-v0", {"mine": agent}, 1, {"horizon": 5}, tmp_path / "out"
        return counterplay.evaluate(*job, **options).resumed

    assert [resumed(remote), resumed(remote), resumed(remote.replace("Zq", "1"))] == [0, 1, 0]
    assert resumed(remote.replace("Zq", "2"), trust_labels=True) == 1


def test_the_secrets_of_a_partial_are_kept_out_of_its_failures():
    def refused(problem, seed, api_key):
        raise RuntimeError(f"{api_key} is wrong")

    with pytest.warns(RuntimeWarning, match=r"\*\*\* is wrong"):
        results = counterplay.evaluate("CartPole-v1", partial(refused, api_key=SECRET), 1)
    assert SECRET not in results.failures[0].traceback


@pytest.mark.slow
def test_tuning_audits_and_arenas_write_no_secret(remote, tmp_path):
    out = tmp_path / "out"
    tuning = counterplay.tune(
        "Bandit-v0", remote, {"pace": [1, 2]}, {"horizon": 5}, seeds=1, out=out
    )
    assert SECRET in tuning.best  # which is to be passed on to `evaluate`
    counterplay.audit(remote, {"horizon": 40}, starts=[1], out=out / "audit", progress=False)
    counterplay.Arena(["tea", "coffee"], remote).save(out / "arena.json")
    assert "hunter" not in written(out)
    assert counterplay.Arena.load(out / "arena.json", remote).names == ["tea", "coffee"]


def test_secrets_that_an_earlier_release_stored_are_not_reported(tmp_path):
    label = f"m:A(api_key='{SECRET}')"
    setting = {"env_id": "E-v0", "version": "0.2.0", "key": "k", "literals": {"token": SECRET}}
    header = {"setting": setting | {"notes": {}}, "agent": label, "definition": label}
    header |= {"revision": "r", "role": "learner", "seed": 0, "seconds": 1, "finished": 1}
    curves = dict.fromkeys(["steps", "regret", "recommendation_regret"], (1,))
    record = {"record": {"metrics": {}, "compiled": True}}
    write_archive(tmp_path / "runs/old.npz", 2, header | record, curves)
    (results,) = load_results(tmp_path)
    assert results.final["agent"].tolist() == ["m:A(api_key='***')"]
    assert results.setting.describe() == "token=***"
