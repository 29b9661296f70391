"""`spark.sparkContext`, which Spark Connect lacks and classic programs use."""

import getpass
import importlib
import re
import shutil
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pyspark
from pyspark import SparkConf, SparkContext, SparkFiles

from broadhead import _core
from broadhead.errors import UnsupportedAttributeError, spark_error, unsupported
from broadhead.hosting.rdd import RDD
from broadhead.settings import redacted
from broadhead.snapshot import Accumulator, Broadcast

if TYPE_CHECKING:
    from broadhead.hosting.session import EmbeddedSession

_LOG_LEVELS = ["ALL", "DEBUG", "ERROR", "FATAL", "INFO", "OFF", "TRACE", "WARN"]
_PACKAGE_SUFFIXES = (".zip", ".egg", ".jar", ".whl")


class _JavaContext:
    """Programs give their S3 settings through `sc._jsc.hadoopConfiguration().set`."""

    def __init__(self, context: "EmbeddedContext") -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedAttributeError(f"`{name}` of a Java object")

    def hadoopConfiguration(self) -> Self:
        return self

    def set(self, key: str, value: str) -> None:
        self._context.start_options[f"spark.hadoop.{key}"] = value
        for session in self._context.sessions:
            session.conf.set(f"spark.hadoop.{key}", value)

    def get(self, key: str) -> str | None:
        value: str | None = self._context.session.conf.get(f"spark.hadoop.{key}", None)
        return value


class EmbeddedContext:
    """The part of `SparkContext` that DataFrame programs use. The rest fails by name."""

    version = pyspark.__version__
    pythonVer = f"{sys.version_info.major}.{sys.version_info.minor}"
    uiWebUrl = None
    serializer = RDD._jrdd_deserializer
    session: "EmbeddedSession"  # the first
    sessions: "weakref.WeakSet[EmbeddedSession]"
    start_options: dict[str, str]
    master: str
    appName: str
    startTime: int
    applicationId: str
    defaultParallelism: int
    defaultMinPartitions: int
    _local: threading.local
    _checkpoint_folder: str | None = None
    _files: "tempfile.TemporaryDirectory[str] | None" = None

    @classmethod
    def of_session(cls, session: "EmbeddedSession") -> Self:
        context = cls()
        context.session = session
        context.sessions = weakref.WeakSet([session])
        context.start_options = session.conf.with_secrets()
        context.master = session.conf["spark.master"]
        context.appName = session.conf["spark.app.name"]
        context.startTime = int(time.time() * 1000)
        context.applicationId = f"local-{context.startTime}"
        session.conf.set("spark.app.id", context.applicationId)
        parallelism = context.start_options.get("spark.default.parallelism")
        context.defaultParallelism = int(parallelism or session.conf.settings.threads)
        context.defaultMinPartitions = min(context.defaultParallelism, 2)
        context._local = threading.local()
        return context

    # For `isinstance`. Deriving from it would bring methods that call the JVM.
    __class__: Any = property(lambda _: SparkContext)

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedAttributeError(f"`SparkContext.{name}`")

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __reduce__(self) -> Any:
        raise TypeError("a SparkContext exists only in the driver")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        if self.session.is_stopped:
            return
        for session in self.sessions:
            session.client.close()
        _core.stop_workers()
        if self._files is not None:
            sys.path[:] = [entry for entry in sys.path if not entry.startswith(self._files.name)]
            self._files.cleanup()
            self._files = SparkFiles._root_directory = None

    def getConf(self) -> SparkConf:
        return SparkConf().setAll(list(redacted(self.start_options).items()))

    _conf = property(getConf)

    def sparkUser(self) -> str:
        return getpass.getuser()

    @property
    def _jsc(self) -> "_JavaContext":
        return _JavaContext(self)

    def broadcast(self, value: Any) -> Broadcast[Any]:
        return Broadcast(value)

    def accumulator(self, value: Any, accum_param: Any = None) -> Accumulator[Any]:
        return Accumulator(value, accum_param)

    def parallelize(self, c: Iterable[Any], numSlices: int | None = None) -> RDD:
        slices = self.defaultParallelism if numSlices is None else numSlices
        return RDD.of_items(self.session, c, slices)

    def emptyRDD(self) -> RDD:
        return self.parallelize([], 1)

    def range(
        self, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None
    ) -> RDD:
        return self.parallelize(
            range(0, start, step) if end is None else range(start, end, step), numSlices
        )

    def union(self, rdds: list[RDD]) -> RDD:
        return rdds[0].union(*rdds[1:])

    def textFile(
        self, name: str, minPartitions: int | None = None, use_unicode: bool = True
    ) -> RDD:
        lines = self._read(name, "text").selectExpr("value" if use_unicode else "binary(value)")
        return RDD.of_frame(lines).mapPartitionsWithIndex(lambda _, rows: (row[0] for row in rows))

    def wholeTextFiles(
        self, path: str, minPartitions: int | None = None, use_unicode: bool = True
    ) -> RDD:
        files = self.binaryFiles(path)
        texts: RDD = files.mapValues(lambda content: content.decode(errors="replace"))
        return texts if use_unicode else files

    def binaryFiles(self, path: str, minPartitions: int | None = None) -> RDD:
        files = RDD.of_frame(self._read(path, "binaryFile").select("path", "content"))
        return files.mapPartitionsWithIndex(lambda _, rows: map(tuple, rows))

    def _read(self, paths: str, file_format: str) -> Any:
        """Commas part the paths, except inside the braces of a glob."""
        return self.session.read.load(re.split(r",(?![^{]*\})", paths), file_format)

    def addFile(self, path: str, recursive: bool = False) -> None:
        """Copies it, so that `SparkFiles.get` gives the file as it is now."""
        source = Path(str(path).removeprefix("file://")).absolute()
        if "://" in str(path).removeprefix("file://"):
            raise unsupported(f"adding a file that is not local, `{path}`")
        if source.is_dir() and recursive:
            shutil.copytree(source, self._files_folder() / source.name, dirs_exist_ok=True)
        else:
            shutil.copyfile(source, self._files_folder() / source.name)
            shutil.copymode(source, self._files_folder() / source.name)

    def addPyFile(self, path: str) -> None:
        self.addFile(path)
        folder, name = self._files_folder(), Path(path).name
        entry = str(folder / name if name.lower().endswith(_PACKAGE_SUFFIXES) else folder)
        if entry not in sys.path:
            sys.path.insert(1, entry)
        importlib.invalidate_caches()

    def _files_folder(self) -> Path:
        if self._files is None:
            self._files = tempfile.TemporaryDirectory(prefix="broadhead-files-")
            # With this flag SparkFiles reads the folder's name from Python, not from the JVM.
            SparkFiles._is_running_on_worker = True
            SparkFiles._root_directory = self._files.name
        return Path(self._files.name)

    def setLogLevel(self, logLevel: str) -> None:
        """Only checks the level: the engine writes no log."""
        if logLevel.upper() not in _LOG_LEVELS:
            message = f"The log level {logLevel} is not one of {', '.join(_LOG_LEVELS)}."
            raise spark_error("IllegalArgument", "", message)

    def setLocalProperty(self, key: str, value: str | None) -> None:
        """Only remembers it: these label and schedule Spark's jobs."""
        vars(self._local)[key] = value

    def getLocalProperty(self, key: str) -> str | None:
        return vars(self._local).get(key)

    def setJobDescription(self, value: str) -> None:
        self.setLocalProperty("spark.job.description", value)

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        self.setLocalProperty("spark.jobGroup.id", groupId)
        self.setJobDescription(description)

    def setCheckpointDir(self, dirName: str) -> None:
        """Only remembers it: a checkpoint is held like a cache, and spills like one."""
        self._checkpoint_folder = dirName

    def getCheckpointDir(self) -> str | None:
        return self._checkpoint_folder

    def cancelAllJobs(self) -> None:
        for session in self.sessions:
            session.interruptAll()
