"""Stateful stand-ins for the providers' APIs, written from their documentation, not from src/."""
from .github import GitHub
from .mercadopago import MercadoPago
from .paddle import Paddle
from .shopify import Shopify
from .stripe import Stripe, ThinStripe
from .woocommerce import WooCommerce

EVENT_LISTS = [Stripe, ThinStripe, GitHub, Paddle]
OBJECT_LISTS = [Shopify, MercadoPago, WooCommerce]
ALL = EVENT_LISTS + OBJECT_LISTS
