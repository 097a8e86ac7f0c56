"""The replay page: one HTML file that steps through a run, forward and back.

`recording` notes the state after each statement, and `page` writes that out as data beside
`page.html`, `page.css` and `page.js`. The page only shows what was recorded.
"""
