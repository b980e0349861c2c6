"""The debate with any policy: one call a role and round, assembled into one trace."""

from collections.abc import Sequence

from sqrc_env.agents.policy import Policy
from sqrc_env.query2agent.episode import PairEpisode
from sqrc_env.query2agent.prompts import role_prompt
from sqrc_env.query2agent.trace import JUDGE, ROLES, bare, label_of, section


def debate(policy: Policy, episodes: Sequence[PairEpisode], rounds: int) -> list[str]:
    """Whatever a role writes stays inside its section, so only the last judge gives a verdict."""
    histories: list[list[str]] = [[] for _ in episodes]
    for number in range(1, rounds + 1):
        for role in ROLES:
            prompts = [
                role_prompt(role, one.pair.query, one.pair.agent, one.skills, "\n".join(history))
                for one, history in zip(episodes, histories, strict=True)
            ]
            replies = policy.reply([[{"role": "user", "content": text}] for text in prompts])
            is_final = role == JUDGE and number == rounds
            for history, reply in zip(histories, replies, strict=True):
                history.append(section(role, bare(reply or ""), label_of(reply or ""), is_final))
    return ["\n".join(history) for history in histories]
