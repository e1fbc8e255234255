from onlinenb.stream.joining.joiner import *  # noqa: F403

UNJOINED: int
NEW: int
LATE_LABEL: int
REDELIVERY: int
LABEL_WITH_EXTRAS: int
REUSED_ID: int
UPDATE: int
