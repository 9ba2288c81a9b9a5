"""A simulated site as `VirtualCrawl` asks for it."""

from urllib.parse import urlsplit

from crawler.http.messages import Response


def answers_of(api):
    def answer(url, headers, now):
        sent = api.answer(urlsplit(url).path, headers, now)
        return Response(url, sent.status, sent.body, {name.lower(): value for name, value in sent.headers.items()})

    return answer
