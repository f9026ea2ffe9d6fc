# One image for the web server and both kinds of worker. PyPI's torch brings its own CUDA libraries.
FROM python:3.11-slim-bookworm
COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt /source \
    && useradd --uid 1000 --create-home secondread \
    && install -d -o secondread -m 700 /data /models
USER secondread
ENV SECONDREAD_HOME=/data HF_HOME=/models
ENTRYPOINT ["secondread"]
