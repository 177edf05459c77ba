- insert:
    - id: browserskill
      name: browserskill-dsh-plugin
