"""Unpacks a `.tar.bz2`: unpack_bz2.py ARCHIVE FOLDER THREADS

It runs as a process of its own, because on one thread the decoder holds Python's global lock.
"""

import io
import sys
import tarfile

import indexed_bzip2


def _inside_only(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo:
    return tarfile.data_filter(member, folder).replace(mode=member.mode & 0o777 | 0o600, deep=False)


def main(archive: str, folder: str, threads: str) -> None:
    with (
        indexed_bzip2.open(archive, parallelization=int(threads)) as blocks,
        tarfile.TarFile(fileobj=io.BufferedReader(blocks, 1 << 20), copybufsize=1 << 20) as tar,
    ):
        tar.extractall(folder, members=tar, filter=_inside_only)


if __name__ == "__main__":
    main(*sys.argv[1:])
