"""Puts together the parts that reach packages."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from envgen.local_context import LocalContext
from envgen.parallel import Workers
from envgen.sources.ahead import Ahead, Once
from envgen.sources.channel_files import ChannelFiles
from envgen.sources.downloads import Downloads
from envgen.sources.http import Http
from envgen.sources.indexes import Indexes
from envgen.sources.package_files import PackageFiles
from envgen.sources.urls import Urls

if TYPE_CHECKING:
    from envgen.sources.open_channels import OpenChannels


class Sources:
    def __init__(self, context: LocalContext) -> None:
        self.context = context
        self.workers = Workers()
        self.urls = Urls(context)
        self.http = Http(context, self.urls, self.workers)
        self.indexes = Indexes(self.urls, self.http)
        self.downloads = Downloads(context, self.http, self.workers)
        self.channel_files = ChannelFiles(self.urls, self.http, context.report)
        self.packages = PackageFiles(context, self.urls, self.indexes, self.channel_files, self.downloads)
        self.ahead = Ahead()
        # Under the URL of each wheel.
        self.wheel_metadata: Once[str] = Once()
        # Under the sha256 of each Conda package.
        self.conda_entries: Once[list[str]] = Once()
        # What `channels.py` has opened, for each list of channels and date.
        self.channel_connections: dict[tuple[str, ...], Any] = {}
        context.resources.callback(self.ahead.close)
        # After Ctrl-C, this is what ends the downloads that are still running.
        context.resources.callback(self.workers.stop.set)

    @functools.cached_property
    def open_channels(self) -> OpenChannels:
        from envgen.sources.open_channels import OpenChannels  # noqa: PLC0415 - a restore need not load rattler

        return OpenChannels(self.context, self.urls, self.http)
