shared_paths: [src/invoices/common/]
