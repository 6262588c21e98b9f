format: jb-book
root: book/index
parts:
  - chapters:
      - file: book/article
      - file: book/scorecard
  - caption: Primer
    chapters:
      - file: book/primer/learning-rules
      - file: book/primer/softmax
      - file: book/primer/explore
      - file: book/primer/fitting
      - file: book/primer/comparison
      - file: book/primer/mixed-models
      - file: book/primer/own-model
      - file: book/primer/hierarchical
  - caption: Don et al. (2019)
    chapters:
      - file: book/don2019/task
      - file: book/don2019/ex-ante
      - file: book/don2019/choices
      - file: book/don2019/model-comparison
      - file: book/don2019/ex-post
      - file: book/don2019/recovery
      - file: book/don2019/verdict
  - caption: Hu & Worthy
    chapters:
      - file: book/hu2025/task
      - file: book/hu2025/behaviour
      - file: book/hu2025/within-subject
      - file: book/hu2025/models
      - file: book/hu2025/parameters
      - file: book/hu2025/supplement
      - file: book/hu2025/verdict
  - caption: Beyond the papers
    chapters:
      - file: book/beyond/index
      - file: book/beyond/don-robustness
      - file: book/beyond/switching
      - file: book/beyond/hu-inferences
      - file: book/beyond/recovery
      - file: book/beyond/pooling
      - file: book/beyond/tournament
      - file: book/beyond/commitment
      - file: book/beyond/counting
      - file: book/beyond/forecasts
      - file: book/beyond/new-studies
      - file: book/beyond/planning
  - caption: Classroom
    chapters:
      - file: book/classroom/play
      - file: book/classroom/short-task
      - file: book/classroom/lab
      - file: book/classroom/own-data
      - file: book/classroom/assignment
      - file: book/classroom/instructor
      - file: book/classroom/instructor-assignment
  - caption: Reference
    chapters:
      - file: book/reference/install
      - file: book/reference/commands
      - file: book/reference/file-format
      - file: book/reference/api
      - file: book/reference/models
      - file: book/reference/hierarchical
      - file: book/reference/engine
      - file: book/reference/statistics
      - file: book/reference/conventions
      - file: book/reference/data
      - file: book/reference/speed
      - file: book/reference/glossary
      - file: book/reference/notation
      - file: book/reference/bibliography
