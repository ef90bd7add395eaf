"""Packages with upload dates, for the tests of dating."""

import datetime

import pytest

TODAY = datetime.date.today()
RECENT = (TODAY - datetime.timedelta(days=20)).isoformat()
PLATFORM_TAG = "manylinux2014_x86_64"


def days_ago(days):
    return (TODAY - datetime.timedelta(days=days)).isoformat()


@pytest.fixture
def wheel(registry):
    def publish(name, version, day, requires=(), **more):
        dated = {"upload_time": f"{day}T12:00:00Z"} if day else {}
        return registry.wheel(name, version, requires, **dated, **more)

    return publish


@pytest.fixture
def conda(registry):
    def publish(name, version, day, depends=(), **more):
        moment = datetime.datetime.fromisoformat(f"{day}T12:00:00+00:00")
        return registry.conda_python(name, version, depends, timestamp=int(moment.timestamp() * 1000), **more)

    return publish


@pytest.fixture
def world(wheel):
    """`app` 1.0 was written for `lib` 1.1, which has had a fix since, and then releases that break it."""
    wheel("app", "1.0", "2020-06-01", ["lib>=1"])
    wheel("app", "2.0", "2022-01-01", ["lib>=1"])
    for version, day in (("1.0", "2019-01-01"), ("1.1", "2020-03-01"), ("1.2", "2020-06-10"), ("2.0", "2023-01-01")):
        wheel("lib", version, day, ["deep"])
    wheel("lib", "1.1.5", "2021-02-01", ["deep"])
    wheel("deep", "3.0", "2020-01-01")
    wheel("deep", "4.0", "2020-12-01")


def pip_versions(project):
    return {package.name: package.version for package in project.solution().pip}


def python_of(project, platform="linux-64"):
    return project.solution(platform).python.version
