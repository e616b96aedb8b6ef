"""The server's own errors, in the shape that OpenAI's clients read."""

from fastapi.responses import JSONResponse


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def response(self) -> JSONResponse:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        body = {"error": {"message": str(self), "type": kind, "param": None, "code": self.code}}
        return JSONResponse(body, self.status, {"WWW-Authenticate": "Bearer"} if self.status == 401 else None)
