title: Macro-rules and self-models
author: the mrl contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_extra, book/_figures]

execute:
  execute_notebooks: "off" # tools/book.py has executed them, and staged the book for Sphinx

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  config:
    extensions: # Jupyter Book's own list adds Thebe, which wants a network
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments # unused, but Jupyter Book sets its options
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx.ext.viewcode
      - sphinx-mathjax-offline
      - tools.extension
    html_theme_options:
      navbar_persistent: [] # or there are two search boxes, and no menu on a phone
      home_page_in_toc: true
      collapse_navbar: true # or each page copies the API page's contents, which slows the build
      use_fullscreen_button: false
    html_static_path: [book/_static]
    html_extra_path: [_extra]
    html_copy_source: false
    html_show_search_summary: false # Sphinx's need a web server, so search.js writes them
    html_css_files: [book.css]
    html_js_files: [download.js, drawer.js, film.js, fit.js, player.js]
    myst_heading_anchors: 3
    myst_dmath_double_inline: true
    nb_render_markdown_format: myst
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    copybutton_prompt_text: '>>> |\.\.\. '
    copybutton_prompt_is_regexp: true
    default_role: literal
    autodoc_inherit_docstrings: false
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    napoleon_use_ivar: true
    toc_object_entries_show_parents: hide
    nitpick_ignore_regex: [["py:.*", ".*"]] # other libraries' types have no page here
