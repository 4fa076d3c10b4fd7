apiVersion: v2
name: argo-why
description: A Slack bot that names the root cause of a stuck or failed Argo CD deploy
type: application
version: 0.1.0
appVersion: 0.1.0
