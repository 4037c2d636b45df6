"""Reports as one HTML file that works offline.

`renderer` turns sections into JSON, which the scripts in `assets` draw. What only a page has, such
as the case browser and a sweep's controls, is built here too.
"""
