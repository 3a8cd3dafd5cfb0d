import pandas as pd
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from aggregation import files


def csv_download(table: pd.DataFrame, name: str) -> HttpResponse:
    content = b"".join(files.stream_table(table, "csv"))
    headers = {
        "Content-Disposition": content_disposition_header(True, f"{name}.csv"),
        "Content-Length": len(content),
    }
    return HttpResponse(content, files.FORMATS["csv"], headers=headers)
