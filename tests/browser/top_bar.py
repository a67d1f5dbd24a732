def open_tab(page, label):
    """Go to a page through the top bar, opening its menu if it is in one."""
    bar = page.get_by_role("navigation", name="Project")
    for menu in bar.locator(f"details:has(a:text-is('{label}')) > summary").all():
        menu.click()
    bar.get_by_role("link", name=label, exact=True).click()
