FROM python:3.15 AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/onlinenb && /opt/onlinenb/bin/pip install --no-cache-dir '.[avro,aws,http]'
ENV PATH=/opt/onlinenb/bin:$PATH
RUN python scripts/sample_data.py /srv/segments.csv

FROM python:3.15-slim
COPY --from=build /opt/onlinenb /opt/onlinenb
COPY --from=build /srv/segments.csv /srv/segments.csv
ENV PATH=/opt/onlinenb/bin:$PATH
RUN useradd --create-home --uid 10001 onlinenb
USER onlinenb
WORKDIR /home/onlinenb
ENTRYPOINT ["onlinenb"]
