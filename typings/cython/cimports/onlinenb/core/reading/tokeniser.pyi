from onlinenb.core.reading.tokeniser import *  # noqa: F403

SPACE: int
LETTER: int
DIGIT: int
UNSPACED: int
SYMBOL: int
MARK: int
JOINER: int
FLAG: int
