from onlinenb.formats.digits import *  # noqa: F403
