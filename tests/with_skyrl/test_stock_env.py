import pyarrow.parquet as pq
import pytest
from skyrl_gym.envs.search.env import SearchEnv, SearchEnvConfig

from tests.support import served


@pytest.mark.parametrize("count", [1, 3])
def test_the_stock_env_plays_an_exported_arm_against_our_server(sqrc, bm25_study, tmp_path, count):
    sqrc("export", bm25_study, "--arm", "D", "--out", tmp_path)
    rows = pq.read_table(tmp_path / "train.parquet").to_pylist()
    ours = pq.read_table(bm25_study / "arms/D/train.parquet").to_pylist()
    assert [row["question_id"] for row in rows] == [row["question_id"] for row in ours]
    row, known = next(
        pair for pair in zip(rows, ours, strict=True) if len(pair[1]["answers"]) == count
    )

    def reward(answers):
        env = SearchEnv(SearchEnvConfig(search_url=f"{url}/retrieve"), row)
        (shown,) = env.step(f"<search>{known['gold_docs'][0]}</search>")["observations"]
        assert f"The hobby of {known['gold_docs'][0]} is" in shown["content"]
        return env.step(f"<answer>{', '.join(answers)}</answer>")["reward"]

    with served(bm25_study) as (url, _):
        assert [reward(known["answers"][::-1]), reward(known["answers"][1:2])] == [1, 0]
