"""Ways to read a page and to type in it."""

IS_IN_VIEW = """element => {
  const box = element.getClientRects()[0];
  const top = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  return element.contains(top);
}"""


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def chosen(page):
    """The name of the answer that is shown."""
    return page.text_content("#detail h2 b")


def in_view(page, selector):
    """Whether the first such element can be seen without scrolling."""
    return page.locator(selector).first.evaluate(IS_IN_VIEW)
