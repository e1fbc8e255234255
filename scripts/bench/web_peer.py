"""The peer of `run --http`: FastAPI and uvicorn with river's naive Bayes. It keeps nothing."""

import sys

import uvicorn
from fastapi import FastAPI
from river.naive_bayes import GaussianNB

app, model = FastAPI(), GaussianNB()


@app.post("/events")
async def answer(event: dict):
    id, label = event.pop("id"), event.pop("label")
    proba = model.predict_proba_one(event)
    model.learn_one(event, label)
    return {"id": id, "prediction": max(proba, key=proba.get, default=None), "proba": proba}


uvicorn.run(app, port=int(sys.argv[1]), log_level="error", access_log=False)
