"""The benchmarks and settings of PhantomEnvironments' evaluation."""

from sqrc_env.settings import StudySettings

# Each benchmark's number of questions.
SUITE = {
    **dict.fromkeys(("hotpotqa", "2wiki", "musique", "synthworlds_rm", "synthworlds_sm"), 500),
    "frames": 824,
    "cofca": 500,
}
THE_SIX = tuple(name for name in SUITE if name != "cofca")
SUITE_RETRIEVER = StudySettings.eval_retriever
SUITE_TURNS = 20
