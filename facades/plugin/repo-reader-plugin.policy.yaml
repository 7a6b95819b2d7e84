# Wassette's policy for repo-reader-plugin.wasm. Keep it beside that file, and name your repository.
version: '1.0'
description: Read one repository, and nothing else
permissions:
  storage:
    allow:
      - uri: 'fs:///path/to/repository'
        access: [read]
  resources:
    limits:
      memory: 64Mi
  # To read from a forge, allow its host and let its two variables through:
  # network:
  #   allow:
  #     - host: gitlab.example.com
  # environment:
  #   allow:
  #     - key: REPO_READER_GITLAB_URL
  #     - key: GITLAB_TOKEN
