import os, json
P = json.loads(os.environ.get("P", "{}"))
