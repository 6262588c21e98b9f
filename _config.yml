title: Why do we prefer what pays often?
author: the freqlearn contributors
copyright: "2027"
only_build_toc_files: true
# only_build_toc_files overlooks hidden folders such as .venv.
exclude_patterns: [".*", "_build", "**.ipynb_checkpoints"]

# `freqlearn build` runs the chapters first. Jupyter Book only renders their outputs.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, linkify]

html:
  extra_footer: Text and figures CC BY 4.0, code MIT.

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - freqlearn.site.extension
  config:
    # Modules whose write_pages(folder) adds static pages to the site.
    freqlearn_page_writers: [freqlearn.site.play, freqlearn.site.sliders, freqlearn.site.search]
    html_static_path: [book/_static]
    html_use_index: false  # the search box does its job
    html_domain_indices: false
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_context:
      default_mode: auto  # or the theme logs an error on a first visit
    html_theme_options:
      navbar_persistent: []  # or there are two search boxes
    mathjax_path: tex-svg-full.js  # the extension copies it from an installed package
    myst_heading_anchors: 3
    myst_linkify_fuzzy_links: false
    nb_render_markdown_format: myst
    nb_merge_streams: true
    nb_code_prompt_show: Show {type}
    nb_code_prompt_hide: Hide {type}
    autodoc_typehints: none
    napoleon_use_ivar: true
