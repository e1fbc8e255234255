from onlinenb.formats.decoder import *  # noqa: F403
