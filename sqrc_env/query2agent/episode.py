"""A pair as an episode of one turn, which is a whole debate or a verdict alone."""

from collections.abc import Sequence
from typing import Any

from sqrc_env.data.dataset import Question, Scoring
from sqrc_env.episode.episode import Episode
from sqrc_env.episode.scoring import Score
from sqrc_env.episode.tags import Turn
from sqrc_env.query2agent.pairs import Pair
from sqrc_env.query2agent.prompts import DIRECT, pair_prompt
from sqrc_env.query2agent.skills import SkillLibrary
from sqrc_env.query2agent.trace import lone_verdict, read_debate
from sqrc_env.settings import EpisodeSettings

ONE_TURN = EpisodeSettings(max_turns=1)


class PairEpisode(Episode):
    def __init__(self, question: Question, pair: Pair, library: SkillLibrary, style: str) -> None:
        super().__init__(question, ONE_TURN)
        self.pair, self._style = pair, style
        self.skills = [] if style == DIRECT else library.for_pair(pair)
        self.prompt = pair_prompt(style, pair.query, pair.agent, self.skills)
        self._measures: dict[str, Any] = {}

    def read(self, text: str) -> Turn:
        clean = text.encode(errors="replace").decode()
        return Turn(clean, answer=clean)

    def judge(self, answer: str) -> Score:
        gold, retrieved = self.pair.label, [skill.id for skill in self.skills]
        if self._style == DIRECT:
            verdict = lone_verdict(answer)
            reward = float(verdict is not None and verdict == gold)
        else:
            debate = read_debate(answer)
            verdict, reward = debate.verdict, debate.reward(gold, retrieved)
            self._measures = {
                "has_sections": debate.has_sections,
                "cites_skills": debate.cites_only(retrieved),
            }
        self._measures |= {} if verdict is None else {"verdict": verdict}
        return Score(reward, verdict is not None and verdict == gold)

    def metrics(self) -> dict[str, Any]:
        is_correct = self.outcome is not None and self.outcome.score.exact_match
        return self._measures | ({} if self.pair.label is None else {"exact_match": is_correct})


class PairEpisodes:
    """Pairs as the questions of an env or an exam, and the maker of their episodes."""

    def __init__(self, pairs: Sequence[Pair], library: SkillLibrary, style: str) -> None:
        self._pairs = {pair.id: pair for pair in pairs}
        self._library, self._style = library, style
        self.questions = [
            Question(
                p.id, p.query, () if p.label is None else (str(p.label),), (), Scoring.SET, p.split
            )
            for p in pairs
        ]

    def __call__(self, question: Question, *_settings_and_template: object) -> PairEpisode:
        return PairEpisode(question, self._pairs[question.id], self._library, self._style)
