"""A campaign's private files."""

import re
import secrets
import shutil
from pathlib import Path, PurePosixPath, PureWindowsPath

from django.core.files import File
from django.http import FileResponse

from annotation.conf import private_files
from annotation.models import Campaign


def folder_of(campaign: Campaign) -> str:
    # Not the row id: two host projects on one machine share the default folder.
    return f"campaigns/{campaign.key}"


def store_upload(campaign: Campaign, file_name: str, content: "File[bytes]") -> str:
    """Save a file in a folder of its own. It keeps a safe form of its name, which readers use."""
    safe_name = re.sub(r"[^\w@. -]", "_", PureWindowsPath(file_name).name)[-60:].strip(". ")
    folder = f"{folder_of(campaign)}/uploads/{secrets.token_hex(8)}"
    try:
        return private_files().save(f"{folder}/{safe_name or 'upload'}", content)
    except OSError:
        delete(folder)
        raise


def upload_folder(name: str) -> str:
    return name and str(PurePosixPath(name).parent)


def names_in(folder: str) -> list[str]:
    return [f"{folder}/{path.name}" for path in Path(private_files().path(folder)).glob("*")]


def delete(name: str) -> None:
    """Delete a file or a folder now. One that a row has named goes through `leftovers`."""
    path = Path(private_files().path(name))
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def image_response(name: str) -> FileResponse:
    response = FileResponse(private_files().open(name))
    # Whatever the bytes turn out to be, no browser may run them.
    response["X-Content-Type-Options"] = "nosniff"
    response["Content-Security-Policy"] = "default-src 'none'; sandbox"
    response["Cache-Control"] = "private, max-age=3600"
    return response
