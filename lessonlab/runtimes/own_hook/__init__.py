"""lessonlab's own hook as the workbench sees it. lessonlab/hook/ holds what runs live."""
