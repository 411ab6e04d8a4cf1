from voxmix.cli import main

main()
