"""Submits a satellite's frames by SiDS, the Simple Downlink Share Convention, as SatNOGS DB takes it."""

from http import HTTPStatus
from http.client import HTTPException
from importlib.metadata import version
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode, urlsplit

from pfdemod.daemon.records import Record
from pfdemod.daemon.service.logs import events
from pfdemod.daemon.sinks.courier import Destination, RefusedError
from pfdemod.daemon.sinks.settings import SidsSettings
from pfdemod.protocols.timeline import as_utc

ANSWER_SECONDS = 30  # long, since a frame that is sent again may be stored twice
QUOTED_BYTES = 200
# These speak of the frame. Any other failure is the server's or the address's, and may pass.
FINAL = HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY


class _NoRedirects(request.HTTPRedirectHandler):
    """urllib would follow with a GET, whose success would pass for the frame's."""

    def redirect_request(self, *_: object) -> None:
        return None


class Sids(Destination):
    keeps_order = False

    def __init__(self, settings: SidsSettings) -> None:
        self.name, self._url = f"SiDS at {urlsplit(settings.url).netloc}", settings.url
        self._opener = request.build_opener(_NoRedirects)
        self._station = {
            "source": settings.callsign,
            "locator": "longLat",
            "latitude": f"{abs(settings.latitude):.6f}{'NS'[settings.latitude < 0]}",
            "longitude": f"{abs(settings.longitude):.6f}{'EW'[settings.longitude < 0]}",
            "version": f"pfdemod {version('pfdemod')}",
        }

    def form(self, record: Record) -> bytes | None:
        """None for a frame that is not to be submitted."""
        frame = record.frame
        if frame.norad is None:
            return None
        if frame.alternatives:
            events.warning("%s: a frame in doubt is not submitted", self.name)
            return None
        if not (record.is_dated_truly and (utc := as_utc(record.utc_ns))):
            raise RefusedError("their time is not known. Give the recording's with --start-time.")
        fields = {"noradID": frame.norad, "timestamp": utc, "frame": frame.data.hex().upper()}
        return urlencode(fields | self._station).encode()

    def deliver(self, entries: list[bytes]) -> None:
        (form,) = entries
        post = request.Request(self._url, form, {"User-Agent": self._station["version"].replace(" ", "/")})
        try:
            self._opener.open(post, timeout=ANSWER_SECONDS).close()
        except HTTPError as answer:
            with answer:
                raise _error_of(answer) from None
        except URLError as error:
            raise error.reason if isinstance(error.reason, OSError) else error from None
        except HTTPException:
            raise OSError("its answer is not HTTP") from None


def _error_of(answer: HTTPError) -> Exception:
    if answer.code in FINAL:
        return RefusedError(
            f"it answers {answer.code}: {answer.read(QUOTED_BYTES).decode(errors='replace')!r}"
        )
    moved = answer.headers.get("Location")
    return OSError(f"it answers {answer.code}" + (f", and points to {moved!r:.200}" if moved else ""))
