from adsum.cli import main

main()
