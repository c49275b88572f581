# docker build -t shortlaw .
# docker run --rm shortlaw discover examples/faithful.csv --column waiting
# docker run --rm -v "$PWD:/data" -w /data --user "$(id -u)" shortlaw discover yours.csv
FROM python:3.11-slim

WORKDIR /src
# The pinned packages come first, so that a change to the source keeps their layer.
COPY requirements.txt ./
RUN pip install --no-cache-dir --requirement requirements.txt
COPY pyproject.toml README.md ./
COPY engine engine
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home --uid 1000 shortlaw \
    && install -d -o shortlaw /var/cache/shortlaw

USER 1000
WORKDIR /home/shortlaw
COPY --chown=1000 examples examples
COPY --chown=1000 programs programs

# A first search compiles the kernels, for the processor that builds the image. numba reads a cache only
# where it can also write, so the folder is open to whichever user the container is given.
ENV NUMBA_CACHE_DIR=/var/cache/shortlaw
RUN shortlaw discover examples/faithful.csv --column waiting --workers 1 \
    && chmod -R a+rwX "$NUMBA_CACHE_DIR"

ENTRYPOINT ["shortlaw"]
CMD ["--help"]
