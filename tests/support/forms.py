"""Reads the forms of a page as a browser does, so that a test can send them later, or twice."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin


@dataclass
class Form:
    client: object
    page: str
    action: str
    values: dict = field(default_factory=dict)
    # The controls that the page filled in, and that the user can change.
    prefilled: set = field(default_factory=set)
    buttons: list = field(default_factory=list)

    def send(self, follow=False, **changes):
        data = self.values | changes
        return self.client.post(self.action, data, follow=follow, headers={"Referer": self.page})


def forms_in(response):
    """The forms that a page can POST."""
    reader = _Reader(response.client, response.wsgi_request.get_full_path())
    reader.feed(response.text)
    return reader.forms


def form_with(response, name):
    """The first form that has a control or a button of this name."""
    return next(
        form
        for form in forms_in(response)
        if name in form.values or any(name in button for button in form.buttons)
    )


def go_ahead(response):
    """Agree to what a page asks first."""
    return form_with(response, "agreed").send()


class _Reader(HTMLParser):
    def __init__(self, client, page):
        super().__init__()
        self.client, self.page, self.forms = client, page, []
        self.form = self.textarea = self.select = None
        self.is_in_template = False

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name, value = attributes.get("name"), attributes.get("value")
        self.is_in_template |= tag == "template"
        if tag == "form" and attributes.get("method") == "post":
            action = urljoin(self.page, attributes.get("action", ""))
            self.forms.append(form := Form(self.client, self.page, action))
            self.form = form
        elif self.form is None or self.is_in_template:
            return
        elif tag == "button" and attributes.get("type") != "button":
            self.form.buttons.append({name: value or ""} if name else {})
        elif tag == "textarea" and name:
            self.textarea, self.form.values[name] = name, [""]
        elif tag == "select":
            self.select = attributes
            self.form.values[name] = []
        elif tag == "option":
            self._read_option(value, "selected" in attributes)
        elif tag == "input" and name:
            self._read_input(name, value, attributes)

    def _read_option(self, value, is_selected):
        name, is_multiple = self.select["name"], "multiple" in self.select
        chosen = self.form.values[name]
        if is_selected or not (chosen or is_multiple):
            chosen[:] = [*chosen, value] if is_multiple else [value]
        if is_selected and value:
            self.form.prefilled.add(name)

    def _read_input(self, name, value, attributes):
        kind = attributes.get("type")
        is_box = kind in ("checkbox", "radio")
        if kind in ("file", "submit") or (is_box and "checked" not in attributes):
            return
        self.form.values.setdefault(name, []).append(value or ("on" if is_box else ""))
        if kind != "hidden" and (value or is_box):
            self.form.prefilled.add(name)

    def handle_data(self, data):
        if self.textarea and (text := data.removeprefix("\n")):
            self.form.values[self.textarea] = [text.replace("\n", "\r\n")]
            self.form.prefilled.add(self.textarea)

    def handle_endtag(self, tag):
        self.textarea = None
        self.is_in_template &= tag != "template"
        if tag == "form":
            self.form = None
