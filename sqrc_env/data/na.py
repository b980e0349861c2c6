"""Why a question has no usable gold documents."""

NO_GOLD = "no gold documents are given"
UNKNOWN_GOLD = "a gold document is not in the corpus"
AMBIGUOUS_GOLD = "a gold id or title names several documents"
UNMATCHED_TITLE = "a supporting title matches none of the question's paragraphs"
AMBIGUOUS_TITLE = "a supporting title matches several of the question's paragraphs"
NO_CHAIN = "the Prolog query is missing or is not a chain"
NO_ARTICLE = "a person who holds the answer has no article, or several"
NOT_QUOTED = "no document spells out the answer"
NOT_QUOTABLE = "a yes or no cannot be matched to a document"
UNANSWERABLE = "the question is marked unanswerable"
WRONG_ANSWERS = "the answers do not follow from facts.pl"

# Here the answers themselves cannot be trusted, so no gold may be derived from them.
UNSOUND = (UNANSWERABLE, WRONG_ANSWERS)
