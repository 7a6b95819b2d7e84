# Wassette's policy for repo-reader-plugin.wasm. Keep it beside that file, and name your repository.
version: '1.0'
description: Read one repository, and nothing else
permissions:
  storage:
    allow:
      - uri: 'fs:///path/to/repository'
        access: [read]
      # Your own exclusion rules, in the file `exclude` there:
      # - uri: 'fs:///home/you/.config/repo-reader'
      #   access: [read]
  resources:
    limits:
      memory: 64Mi
  # Let REPO_READER_ROOT through to serve a directory that is not a repository's top. To read from a
  # forge, let its two variables through and allow its host.
  # environment:
  #   allow:
  #     - key: REPO_READER_ROOT
  #     - key: REPO_READER_GITLAB_URL
  #     - key: GITLAB_TOKEN
  # network:
  #   allow:
  #     - host: gitlab.example.com
