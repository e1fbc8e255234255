from onlinenb.formats.json.shape import *  # noqa: F403
